//! Each framework migrates its example, finds nothing more to migrate, runs its tests, and reads an
//! adopted table back.

mod adoption;
mod app;

use app::App;
use sequencer_tests::SQL_EDITION;

#[test]
fn django() {
    let app = App::copy_of("python/django_shop");
    app.run("python manage.py migrate");
    app.assert_is_migrated();
    app.says("python manage.py makemigrations --check", "No changes detected");
    app.assert_passes_its_tests("python manage.py test --no-input");

    app.assert_recreates("twitter", |session| {
        app.run("python manage.py inspectdb adopted >> shop/models.py");
        // It reads no column's default, so the manual has the key's field replaced.
        app.edit("shop/models.py", "models.BigIntegerField", "Tweet");
        app.edit("shop/models.py", "import UlidField", "import Tweet, UlidField");
        app.edit(
            "shop/fields.py",
            "class Ulid",
            "class Tweet(SnowflakeField): layout = 'twitter'\nclass Ulid",
        );
        app.edit("shop/models.py", "managed = False", "managed = True");
        session.run("DROP TABLE adopted");
        app.run("python manage.py makemigrations; python manage.py migrate");
    });
    let script = "Adopted.objects.create(); print('found', Adopted.objects.filter(id__time__range=(now() - timedelta(1), now())).count())";
    let imports = "from datetime import timedelta; from django.utils.timezone import now";
    app.says(&format!("python manage.py shell -c \"{imports}; {script}\""), "found 1");
}

#[test]
fn django_on_the_sql_edition() {
    let app = App::copy_of("python/django_shop");
    app.write("sequencer.sql", SQL_EDITION);
    app.edit(
        "shop/migrations/0001_initial.py",
        r#"CreateExtension("sequencer")"#,
        r#"migrations.RunSQL([open("sequencer.sql").read()])"#,
    );
    app.edit("shop/fields.py", r#"return "ulid""#, r#"return "uuid""#);
    // The edition has no adoption, and a fixture spells a ULID as a UUID.
    let adopt = "SELECT snowflake_adopt('shop_invoice', 'id', false, '{KEY.layout}')";
    app.edit("shop/migrations/0003_adopt_invoices.py", adopt, "ALTER TABLE shop_invoice ALTER id DROP IDENTITY, ALTER id SET DEFAULT snowflake_generate()");
    app.run("sed -i -E 's/[0-9A-Z]{26}/017f22e2-79b0-7cc3-98c4-dc0c0c07398f/' shop/fixtures/orders.json");
    app.run("python manage.py migrate");
    app.says("python manage.py makemigrations --check", "No changes detected");
    app.says("python manage.py test --no-input", "Ran 3 tests");
    app.connect().holds("SELECT count(*) = 0 FROM pg_extension WHERE extname = 'sequencer'");
}

#[test]
fn sqlalchemy_with_alembic() {
    let app = App::copy_of("python/sqlalchemy_shop");
    app.run("alembic upgrade head");
    app.assert_is_migrated();
    app.says("alembic check", "No new upgrade operations detected");
    app.assert_passes_its_tests("python -m unittest");

    app.assert_recreates("twitter", |_| drop(app.run("python recreate.py")));
}

#[test]
fn active_record() {
    let app = App::copy_of("ruby");
    app.run("rake db:migrate");
    app.assert_is_migrated();
    // It compares no schemas, but must dump the same one again after loading it.
    let schema = app.read("db/schema.rb");
    assert!(schema.contains(r#"t.ulid "ref""#), "{schema}");
    assert_eq!(app.run("rake db:test:prepare; rake db:schema:load db:migrate"), "");
    assert_eq!(app.read("db/schema.rb"), schema);
    app.assert_passes_its_tests(
        "RBS_TEST_TARGET=Order RBS_TEST_OPT='-I sig' ruby -r rbs/test/setup test/order_test.rb",
    );

    app.assert_recreates("twitter", |session| {
        app.run("rake db:schema:dump");
        session.run("DROP TABLE adopted");
        app.run("rake db:schema:load");
    });
}

#[test]
fn drizzle() {
    let app = App::copy_of("node/drizzle");
    app.run("drizzle-kit migrate");
    app.assert_is_migrated();
    app.says("drizzle-kit generate", "No schema changes");
    app.connect().run("SELECT ticket_create('extensions.ids', stripe => 1, stripes => 2)");
    app.says("drizzle-kit push", "No changes detected");
    app.assert_passes_its_tests("tsx orders.test.ts");

    app.connect().run("DROP TABLE orders, comments");
    app.assert_recreates("twitter", |session| {
        app.run("rm -r migrations; drizzle-kit pull; cp migrations/schema.ts .");
        session.run("DROP TABLE adopted");
        app.run("drizzle-kit push");
    });
}

#[test]
fn drizzle_with_the_extension_in_public() {
    let app = App::copy_of("node/drizzle");
    app.connect().run("CREATE EXTENSION sequencer");
    let push = "drizzle-kit push --verbose --config in-public.config.ts";
    let printed = app.run(push);
    assert!(printed.contains("CREATE TABLE") && !printed.contains("SEQUENCE"), "{printed}");
    app.assert_is_migrated();
    app.says(push, "No changes detected");
}

#[test]
fn typeorm() {
    const CLI: &str = "tsx ../node_modules/typeorm/cli.js --dataSource data-source.ts";
    let app = App::copy_of("node/typeorm");
    app.run(&format!("{CLI} migration:run"));
    app.assert_is_migrated();
    app.says(&format!("{CLI} migration:generate --check next"), "No changes in database schema");
    app.assert_passes_its_tests("tsx orders.test.ts");

    app.assert_recreates("twitter", |_| drop(app.run("tsx recreate.ts")));
}
