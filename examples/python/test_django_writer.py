"""A Django process that writes until it is killed. Its argument is the class of its keys."""

import os
import sys
import uuid

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, models, transaction

settings.configure(
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": os.environ["PGDATABASE"],
        }
    },
    DEFAULT_AUTO_FIELD=f"django.db.models.{sys.argv[1]}",
)
django.setup()
call_command("migrate", verbosity=0)


class Post(models.Model):
    author = models.ForeignKey("auth.User", models.CASCADE)
    title = models.TextField()

    class Meta:
        app_label = "blog"
        db_table = "posts"


class Comment(models.Model):
    post = models.ForeignKey(Post, models.CASCADE)
    title = models.TextField()

    class Meta:
        app_label = "blog"
        db_table = "comments"


@transaction.atomic
def write(title: str) -> int:
    users = django.contrib.auth.get_user_model().objects
    user = users.create(username=title)
    post = Post.objects.create(author=user, title=title)
    Comment.objects.create(post=post, title=title)
    assert users.get(pk=user.pk).username == Post.objects.get(pk=post.pk).title
    assert not users.filter(username=title).exclude(pk=user.pk).exists()
    assert not Post.objects.filter(author=user).exclude(pk=post.pk).exists()
    return post.pk


while sys.argv[2:] != ["--only-migrate"]:
    title = uuid.uuid4().hex
    try:
        print(f"{write(title)}|{title}", flush=True)
    except DatabaseError as error:
        print(f"failed: {error!r}", flush=True)
