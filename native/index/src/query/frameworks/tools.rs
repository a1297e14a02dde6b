//! Tools that load files by their paths, and that a project seldom imports.

use patchbay_facts::Language;

use super::Framework;

/// Sphinx, Gunicorn, Celery, Nox and Alembic.
pub(super) static PYTHON: Framework = Framework {
    loads: &["{conf,*.conf,celeryconfig,noxfile}.py", "{alembic,migrations}/**/*.py"],
    ..Framework::new(Language::Python, &[])
};

/// Bundlers, linters, test runners and Storybook.
pub(super) static JAVASCRIPT: Framework = Framework {
    loads: &[
        "{*.config,*.stories,.*rc}.{js,jsx,cjs,mjs,ts,tsx,cts,mts}",
        ".storybook/*",
        "{__mocks__,test/mocks,tests/mocks}/**",
        "{gulpfile,Gruntfile}.*",
    ],
    ..Framework::new(Language::TypeScript, &[])
};

/// Knex, Sequelize and TypeORM.
pub(super) static MIGRATIONS: Framework = Framework {
    loads: &[
        "{migrations,seeds,seeders}/**/*.{js,cjs,mjs,ts}",
        "{knexfile,ormconfig,data-source}.{js,cjs,mjs,ts}",
    ],
    ..Framework::new(Language::TypeScript, &[])
};
