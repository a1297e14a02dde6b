//! The `oauth` field of an entry.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Variables;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OAuth {
    /// The id of a client that you registered with the authorization server.
    pub client_id: Option<String>,
    /// That client's secret. Give it as `${VARIABLE}`.
    pub client_secret: Option<String>,
    /// The URL of a client ID metadata document.
    pub client_metadata_url: Option<String>,
    /// The scopes to ask for, in place of those that the server names at first.
    #[serde(deserialize_with = "scopes")]
    #[schemars(with = "patchbay_tool::Strings")]
    pub scopes: Vec<String>,
    /// The port in the redirect URI `http://127.0.0.1:PORT/callback`. The default is any free one.
    pub callback_port: Option<u16>,
    /// The host in that URI, for a client that was registered with `localhost`.
    pub redirect_host: RedirectHost,
    /// With `client_credentials`, `clientId` and `clientSecret` get the token, and nobody signs in.
    #[serde(alias = "grantType")]
    pub grant: Option<Grant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum RedirectHost {
    #[default]
    #[serde(rename = "127.0.0.1")]
    Address,
    #[serde(rename = "localhost")]
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    AuthorizationCode,
    ClientCredentials,
}

/// A list, or one string with spaces between them, as OAuth itself writes them.
fn scopes<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let given = patchbay_tool::Strings::deserialize(deserializer)?;
    Ok(given.iter().flat_map(|scopes| scopes.split_whitespace()).map(str::to_owned).collect())
}

impl OAuth {
    /// With the variables in its fields expanded.
    pub fn expanded(&self, variables: &Variables) -> Result<Self, String> {
        let mut expanded = self.clone();
        let fields =
            [&mut expanded.client_id, &mut expanded.client_secret, &mut expanded.client_metadata_url];
        for field in fields.into_iter().flatten() {
            *field = variables.expand(field)?;
        }
        Ok(expanded)
    }
}
