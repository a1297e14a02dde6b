//! The flags of the commands that call one tool. They serialize to that tool's arguments.

use clap::{Args, Subcommand};
use serde::Serialize;

#[derive(Subcommand)]
pub enum Cache {
    /// Index the workspace and write the cache
    Warm,
    /// Delete entries that are no longer used
    Prune {
        /// Delete every entry
        #[arg(long)]
        all: bool,
    },
    /// Show the cache's size
    Stats,
}

#[derive(Args, Serialize)]
pub struct Scope {
    /// Look only in this module, path or glob; a leading ! excludes. May be repeated
    #[arg(long)]
    scope: Vec<String>,
}

#[derive(Args, Serialize)]
pub struct Listing {
    #[command(flatten)]
    #[serde(flatten)]
    scope: Scope,
    /// The most results to show
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Continue a list that was cut
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(Args, Serialize)]
pub struct Search {
    /// A name, a prefix or camel humps
    query: Option<String>,
    /// Only these kinds, such as class,function
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<String>,
    /// Only exported symbols
    #[arg(long)]
    exported: bool,
    /// Only symbols that nothing uses or mentions
    #[arg(long)]
    unused: bool,
    #[command(flatten)]
    #[serde(flatten)]
    listing: Listing,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct References {
    /// A name such as Observable.subscribe, path#Name, path:line or path:line:column
    #[arg(value_name = "SYMBOL")]
    symbol_id: String,
    /// Only these kinds of use, such as call,write
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    listing: Listing,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Impact {
    /// A name such as Observable.subscribe, path#Name, path:line or path:line:column
    #[arg(value_name = "SYMBOL", required_unless_present = "diff", conflicts_with = "diff")]
    symbol_id: Option<String>,
    /// Start from what has changed since this git revision, or in a range: A..B or A...B
    #[arg(long, value_name = "REVISION")]
    diff: Option<String>,
    /// How many callers away to look
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// List callers in tests too
    #[arg(long)]
    include_tests: bool,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Architecture {
    /// How many folders deep a module may be
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Show third-party packages too
    #[arg(long)]
    include_external: bool,
    /// Add a Mermaid diagram
    #[arg(long)]
    mermaid: bool,
    /// Add the definitions that change most often
    #[arg(long)]
    hotspots: bool,
    #[command(flatten)]
    #[serde(flatten)]
    scope: Scope,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rename {
    /// A name such as Observable.subscribe, path#Name, path:line or path:line:column
    #[arg(value_name = "SYMBOL")]
    symbol_id: String,
    new_name: String,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    /// A top-level symbol such as src/util.ts#parse, a file or a folder
    #[arg(value_name = "WHAT")]
    symbol_id: String,
    /// The file that gets the symbol, or the new path. It starts from the same folder as WHAT
    to: String,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args, Serialize)]
pub struct Check {
    /// The git revision to compare with
    #[arg(long, value_name = "REVISION", default_value = "HEAD", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    since: String,
    /// Also run the project's own compiler or type checker
    #[arg(long)]
    deep: bool,
    #[command(flatten)]
    #[serde(flatten)]
    listing: Listing,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Grep {
    /// Plain text, unless --regex is given
    pattern: String,
    /// Look only in these files and folders, as with --scope
    #[serde(skip)]
    paths: Vec<String>,
    /// Read the pattern as a regular expression
    #[arg(long, short = 'E')]
    regex: bool,
    /// Match upper and lower case alike
    #[arg(long, short)]
    ignore_case: bool,
    /// Show this many lines around each match
    #[arg(long, short = 'C', value_name = "N")]
    context: Option<u32>,
    #[command(flatten)]
    #[serde(flatten)]
    listing: Listing,
}

impl Grep {
    pub fn with_paths_as_scope(mut self) -> Self {
        self.listing.scope.scope.append(&mut self.paths);
        self
    }
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// A name such as Observable.subscribe, path#Name, path:line or a path
    #[arg(value_name = "SYMBOL")]
    symbol_id: String,
    /// The most commits to show
    #[arg(long = "limit", value_name = "N", default_value_t = 20)]
    history: u32,
    /// Start from this git revision
    #[arg(long)]
    revision: Option<String>,
}
