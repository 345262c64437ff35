"""Reflects the table `adopted`, drops it, and creates it again from what was found."""

from sqlalchemy import MetaData, Table

from models import engine

adopted = Table("adopted", MetaData(), autoload_with=engine)
adopted.drop(engine)
adopted.create(engine)
