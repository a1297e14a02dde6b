//! What an agent needs the user's permission for, before it uses a session.

use patchbay_config::{
    names,
    policy::{Rule, Subject},
};
use patchbay_hub::router::{Call, Permission};
use patchbay_tool::{ErrorCode, Failure};

/// What the client lacks to use `tool` in a session. Nobody is asked about `host` for one that the user started.
pub async fn permissions_for_session(
    call: &Call,
    kind: &str,
    tool: &str,
    is_users: bool,
) -> Result<Vec<Permission>, Failure> {
    let registry = call.hub.mounts.reload().await;
    let policy = &registry.config.policy;
    let client = call.client();
    let mut needed = Vec::new();
    // The rule for a configured server's tool holds when it is reached as a session, too.
    if registry.mount_named(kind).and_then(|mount| mount.entry()).is_some_and(|entry| entry.session) {
        let name = names::qualified(kind, tool);
        let subject = Subject { server: kind, names: [&name; 2] };
        match policy.for_tool(&subject) {
            Rule::Deny => return Err(Failure::new(ErrorCode::Denied, format!("policy denies `{name}`"))),
            Rule::Ask if !client.is_operator && !policy.is_granted(&subject, &client.name()) => {
                needed.push(Permission::Tool(name.clone()));
            }
            Rule::Ask | Rule::Allow => {}
        }
    }
    needed.extend(call.permission_for_host(policy)?.filter(|_| !is_users));
    Ok(needed)
}
