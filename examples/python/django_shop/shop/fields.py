from typing import TYPE_CHECKING, Any

from django.db import models

# Django's fields are generic only to a type checker.
if TYPE_CHECKING:
    BigAutoField = models.BigAutoField[int | str, int]
    Field = models.Field[str, str]
else:
    from django.db.models import BigAutoField, Field


class SnowflakeField(BigAutoField):
    layout = "default"  # For another, make a subclass.

    def db_type_suffix(self, connection: object) -> str:
        return f"DEFAULT snowflake_generate_ordered('{self.layout}')"


@SnowflakeField.register_lookup
class SnowflakeTime(models.Transform):
    lookup_name = "time"
    output_field = models.DateTimeField()

    def as_sql(self, compiler: Any, *_: Any, **__: Any) -> tuple[str, Any]:
        sql, params = compiler.compile(self.lhs)
        field: Any = self.lhs.output_field
        return f"snowflake_timestamp({sql}, %s)", [*params, field.layout]


class UlidField(Field):
    def db_type(self, connection: object) -> str:
        return "ulid"
