//! Frameworks in which a file's path is its route.

use patchbay_facts::{DefId, Language};

use super::Framework;
use crate::paths;
use crate::query::Query;
use crate::query::routes::routers::{Declaration, Routing};
use crate::query::routes::{METHODS, method_named};
use crate::sources::FileId;

pub(super) static NEXT: Framework = Framework {
    loads: &[
        "pages/**/*.{js,jsx,mjs,ts,tsx}",
        "app/**/{page,layout,route,template,default,loading,error,global-error,not-found,forbidden,unauthorized}.{js,jsx,ts,tsx}",
        "app/**/{sitemap,robots,manifest,icon,apple-icon,opengraph-image,twitter-image}.{js,jsx,ts,tsx}",
        "{middleware,proxy,instrumentation,instrumentation-client,mdx-components}.{js,ts,tsx}",
    ],
    routes: Some(|query, files, routing| declare_files(query, files, routing, next_path)),
    ..Framework::new(Language::TypeScript, &["next"])
};

pub(super) static NUXT: Framework = Framework {
    loads: &[
        "{pages,layouts,middleware,plugins,modules,server/api,server/routes,server/tasks}/**/*.{js,mjs,ts,vue}",
    ],
    routes: Some(|query, files, routing| declare_files(query, files, routing, nuxt_path)),
    ..Framework::new(Language::TypeScript, &["nuxt", "nitropack"])
};

pub(super) static SVELTEKIT: Framework = Framework {
    loads: &["routes/**/+*", "params/*.{js,ts}", "{hooks,hooks.server,hooks.client,service-worker}.{js,ts}"],
    routes: Some(|query, files, routing| declare_files(query, files, routing, sveltekit_path)),
    ..Framework::new(Language::TypeScript, &["@sveltejs/kit"])
};

pub(super) static EXPO: Framework = Framework {
    loads: &["app/**/*.{js,jsx,ts,tsx}"],
    is_always_imported: true,
    ..Framework::new(Language::TypeScript, &["expo-router"])
};

/// Their files are known to be in use, and their routes are not read.
pub(super) static OTHERS: Framework = Framework {
    loads: &[
        "{pages,routes}/**/*.{js,jsx,mjs,ts,tsx,vue}",
        "{app,src}/{root,entry.*,entry-*}.{jsx,tsx}",
        "{gatsby-*,middleware,routes}.{js,jsx,mjs,ts,tsx}",
    ],
    ..Framework::new(
        Language::TypeScript,
        &[
            "astro",
            "gatsby",
            "@remix-run/dev",
            "@react-router/dev",
            "@tanstack/react-router",
            "@solidjs/start",
            "@builder.io/qwik-city",
            "vike",
            "vite-plugin-pages",
            "unplugin-vue-router",
            "@fastify/autoload",
        ],
    )
};

/// The part of `path` below the first folder of this name.
fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let inside = |path: &'p str| path.strip_prefix(folder)?.strip_prefix('/');
    paths::endings(path).find_map(inside)
}

fn next_path(path: &str) -> Option<&str> {
    match below(path, "app") {
        Some(inside) => matches!(paths::stem(inside), "page" | "route").then(|| paths::parent(inside)),
        None => below(path, "pages")
            .filter(|it| !paths::file_name(it).starts_with('_'))
            .map(paths::without_extension),
    }
}

fn nuxt_path(path: &str) -> Option<&str> {
    let served =
        below(path, "server").filter(|it| it.starts_with("api/")).or_else(|| below(path, "server/routes"));
    served.or_else(|| below(path, "pages")).map(paths::without_extension)
}

fn sveltekit_path(path: &str) -> Option<&str> {
    let is_route =
        |inside: &&str| ["+page", "+server"].iter().any(|it| paths::file_name(inside).starts_with(it));
    below(path, "routes").filter(is_route).map(paths::parent)
}

/// A file's handlers are its exports that are named after methods, or else its main export, or else itself.
fn declare_files(
    query: &mut Query,
    files: &[FileId],
    routing: &mut Routing,
    route_of: fn(&str) -> Option<&str>,
) {
    for &file in files {
        let Some(route) = route_of(query.sources.path(file)) else { continue };
        // As in `items.post.ts`.
        let suffix = route.rsplit_once('.').and_then(|(route, method)| Some((route, method_named(method)?)));
        let (route, method) = suffix.map_or((route, None), |(route, method)| (route, Some(method)));
        // Groups and slots only arrange the files.
        let is_slot = |part: &str| part.starts_with('@') && !part.contains('[');
        let parts =
            route.split('/').filter(|part| *part != "index" && !part.starts_with('(') && !is_slot(part));
        // Nuxt 2 writes a parameter as `_id`.
        let parts =
            parts.map(|part| part.strip_prefix('_').map_or(part.to_owned(), |name| format!(":{name}")));
        let path = parts.collect::<Vec<_>>().join("/");
        let mut export = |name| query.resolver.export_of(file, name).filter(|def| def.file.is_workspace());
        let mut handlers: Vec<_> =
            METHODS.into_iter().filter_map(|method| Some((Some(method), export(method)?))).collect();
        if handlers.is_empty() {
            handlers.extend(export("actions").map(|actions| (Some("POST"), actions)));
            handlers.push((
                method,
                export("load").or_else(|| export("default")).unwrap_or(file.def(DefId::NONE)),
            ));
        }
        routing.declarations.extend(
            handlers.into_iter().map(|(method, handler)| Declaration::new(method, &path, handler, file)),
        );
    }
}
