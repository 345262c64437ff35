import os

INSTALLED_APPS = ["shop"]

# It connects as PGHOST, PGUSER and the like say.
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": os.environ["PGDATABASE"],
    }
}
