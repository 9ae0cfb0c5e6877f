"""Reading lists from PostgreSQL, MySQL and SQLite. They differ in where the record is."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.lists.layout import SOURCES, VIEWS
from footfall.site.published.reader import Listed, Published, Role, check_mark
from footfall.site.published.record import Record
from footfall.site.results import SCHEMA

_MYSQL_RECORD = re.compile(r"\(about (\{[^()]*\})\)")


@dataclass(frozen=True)
class Names:
    live: str

    @property
    def previous(self) -> str:
        return f"{self.live}__previous"

    @property
    def new(self) -> str:
        return f"{self.live}__new"

    @property
    def partition(self) -> str:
        return f"{self.live}__live"

    @property
    def old(self) -> str:
        return f"{self.live}__old"

    @property
    def about(self) -> str:
        return f"{self.live}__about"


class Tables(Published):
    def __init__(self, connection: Any, names: Names) -> None:
        self.connection, self.names, self._sql = connection, names, connection.exec_driver_sql
        self._quoted = connection.dialect.identifier_preparer.quote_identifier
        self._tables: dict[Role, str] = {"live": names.live, "previous": names.previous}

    @abstractmethod
    def comments(self) -> dict[str, str]:
        """For each of this name's tables that exists, the text in which its mark should be."""

    @abstractmethod
    def _record_text(self, role: Role, comments: dict[str, str]) -> str | None: ...

    def marked(self) -> dict[str, str]:
        """The comments, once it is sure that the tables are Footfall's."""
        comments = self.comments()
        for name, comment in comments.items():
            check_mark(f"The table {name}", comment)
        return comments

    def records(self) -> dict[Role, Record]:
        comments = self.marked()
        return {
            role: Record.parse(self._record_text(role, comments))
            for role, table in self._tables.items()
            if table in comments
        }

    def listed(self, role: Role = "live") -> Listed:
        found = self._sql(
            f"SELECT item, min(CASE WHEN source <> '{SOURCES[VIEWS]}' THEN 1 ELSE 0 END) "
            f"FROM {self._quoted(self._tables[role])} GROUP BY item"
        ).all()
        items = pa.array([row[0] for row in found], pa.large_string())
        order = pc.sort_indices(items).to_numpy()
        from_views = np.array([not row[1] and bool(row[0]) for row in found], np.bool_)
        return Listed(items.take(order), from_views[order])

    def some_items(self, count: int) -> list[str]:
        table = self._quoted(self.names.live)
        found = self._sql(f"SELECT DISTINCT item FROM {table} ORDER BY item LIMIT {count:d}")
        return list(pa.array(found.scalars().all(), pa.string()).to_pylist())

    def ids_of(self, items: list[str]) -> dict[str, list[str]]:
        lists: dict[str, list[str]] = {}
        for item, _, related in sorted(map(tuple, self._select(SCHEMA.names[:3], items))):
            lists.setdefault(item.decode() if isinstance(item, bytes) else item, []).append(related)
        return lists

    def rows_of(self, items: list[str]) -> pa.Table:
        found = self._select(SCHEMA.names, items)
        return pa.table(list(zip(*found, strict=True)), SCHEMA) if found else SCHEMA.empty_table()

    def _select(self, columns: list[str], items: list[str]) -> list[Any]:
        import sqlalchemy

        query = sqlalchemy.text(
            f"SELECT {', '.join(map(self._quoted, columns))} "
            f"FROM {self._quoted(self.names.live)} WHERE item IN :items"
        ).bindparams(sqlalchemy.bindparam("items", items, expanding=True))
        return self.connection.execute(query).all()


class PostgresTables(Tables):
    def __init__(self, connection: Any, names: Names) -> None:
        super().__init__(connection, names)
        self._sql("SET client_encoding = 'UTF8'")

    def ids_of(self, items: list[str]) -> dict[str, list[str]]:
        """No id here has a NUL, and asking for one would be an error."""
        return super().ids_of([item for item in items if "\0" not in item])

    def comments(self) -> dict[str, str]:
        names = self.names
        found = self._sql(
            "SELECT relname, obj_description(pg_class.oid, 'pg_class') FROM pg_class "
            "JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE nspname = current_schema() "
            f"AND relname IN {(names.live, names.partition, names.previous, names.new)}"
        )
        return {name: comment or "" for name, comment in found}

    def _record_text(self, role: Role, comments: dict[str, str]) -> str:
        comment = comments.get(self.names.partition if role == "live" else self.names.previous, "")
        return comment.partition("\n")[2]


class MySQLTables(Tables):
    def __init__(self, connection: Any, names: Names) -> None:
        super().__init__(connection, names)
        connection.connection.dbapi_connection.set_character_set("utf8mb4")

    def comments(self) -> dict[str, str]:
        names = self.names
        found = self._sql(
            "SELECT table_name, table_comment FROM information_schema.tables WHERE table_schema = "
            f"DATABASE() AND table_name IN {(names.live, names.previous, names.new, names.old)}"
        )
        return {name: comment or "" for name, comment in found}

    def _record_text(self, role: Role, comments: dict[str, str]) -> str | None:
        found = _MYSQL_RECORD.search(comments[self._tables[role]])
        return found[1] if found else None


class SQLiteTables(Tables):
    def comments(self) -> dict[str, str]:
        names = self.names
        found = self._sql(
            "SELECT lower(name), sql FROM sqlite_master "
            f"WHERE lower(name) IN {(names.live, names.previous, names.about)}"
        )
        return dict(found.all())

    def _record_text(self, role: Role, comments: dict[str, str]) -> str | None:
        if self.names.about not in comments:
            return None
        query = f"SELECT record FROM {self.names.about} WHERE role = '{role}'"
        text: str | None = self._sql(query).scalar()
        return text


BY_DIALECT: dict[str, type[Tables]] = {
    "postgresql": PostgresTables,
    "mysql": MySQLTables,
    "sqlite": SQLiteTables,
}
