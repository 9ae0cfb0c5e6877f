"""Real database servers, on loopback. Each test gets an empty database."""

import getpass
import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy

from footfall import RunError
from footfall.databases import connected
from tests.support.processes import free_ports, program, running, wait_for

PASSWORD = "hunter2@/密"


def execute(url, *statements):
    """Gives the last one's rows."""
    with connected(url) as connection:
        results = [connection.execute(sqlalchemy.text(statement)) for statement in statements]
        rows = results[-1].all() if results[-1].returns_rows else None
        connection.commit()
    return rows


def create_table(url, name, types, rows):
    columns = (sqlalchemy.Column(*column) for column in types.items())
    table = sqlalchemy.Table(name, sqlalchemy.MetaData(), *columns)
    with connected(url) as connection:
        table.create(connection)
        if rows:
            connection.execute(table.insert().values(rows))
        connection.commit()


@contextmanager
def _own_folder():
    """With the options that run a server in it. Servers refuse to run as root."""
    with tempfile.TemporaryDirectory(prefix="footfall-test-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        yield Path(folder), options


def _answers(url):
    try:
        with connected(url):
            return True
    except RunError:
        return False


def _new_database(server, existing):
    name = f"test_{uuid.uuid4().hex}"
    with connected(f"{server}/{existing}") as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture(scope="session")
def postgres_server():
    places = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres = program("initdb", *places), program("postgres", *places)
    with _own_folder() as (folder, options):
        (folder / "password").write_text(PASSWORD, "utf-8")
        setup = [initdb, "-D", "data", "-U", "shop", "--pwfile=password", "-A", "scram-sha-256"]
        subprocess.run([*setup, "-E", "UTF8", "--no-locale", "--no-sync"], check=True, **options)
        (port,) = free_ports(1)
        arguments = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with running(arguments, folder / "log", port, **options):
            server = f"postgresql://shop:{quote(PASSWORD, '')}@127.0.0.1:{port}"
            wait_for(lambda: _answers(f"{server}/postgres"), "PostgreSQL")
            yield server


@pytest.fixture(scope="session")
def mariadb_server():
    install, mariadb = program("mariadb-install-db"), program("mariadbd", "/usr/sbin")
    with _own_folder() as (folder, options):
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        subprocess.run([install, *common, "--skip-test-db"], check=True, **options)
        grant = f"GRANT ALL ON *.* TO 'shop'@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'"
        (folder / "users.sql").write_text(f"SET NAMES utf8mb4;\n{grant};\n", "utf-8")
        (port,) = free_ports(1)
        arguments = [mariadb, *common, "--bind-address=127.0.0.1", f"--port={port}"]
        arguments += ["--skip-name-resolve", "--character-set-server=utf8mb4"]
        arguments += [f"--socket={folder}/socket", f"--init-file={folder}/users.sql"]
        with running(arguments, folder / "log", port, **options):
            yield f"mysql://shop:{quote(PASSWORD, '')}@127.0.0.1:{port}"


@pytest.fixture(scope="session")
def mysql_server(tmp_path_factory):
    """With MySQL's own defaults for logins and TLS."""
    found = filter(None, (shutil.which("mysqld", path=folder) for folder in os.get_exec_path()))
    # MariaDB installs a link of the same name.
    own = [path for path in found if Path(path).resolve().name == "mysqld"]
    mysqld = own[0] if own else pytest.skip("MySQL's mysqld is not installed")
    folder = tmp_path_factory.mktemp("mysql")
    common = [mysqld, "--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    common += ["--innodb-redo-log-capacity=16M", "--skip-log-bin", "--innodb-flush-method=nosync"]
    common += ["--character-set-server=utf8mb4"]  # MySQL's default, but not conda-forge's.
    subprocess.run([*common, "--initialize-insecure"], check=True)
    user = "'shop'@'127.0.0.1'"
    (folder / "users.sql").write_text(
        f"SET NAMES utf8mb4;\nCREATE USER {user} IDENTIFIED BY '{PASSWORD}';\n"
        f"GRANT ALL ON *.* TO {user} WITH GRANT OPTION;\n",
        "utf-8",
    )
    (port,) = free_ports(1)
    arguments = [*common, "--bind-address=127.0.0.1", f"--port={port}", "--skip-name-resolve"]
    arguments += ["--socket=socket", "--mysqlx=OFF", f"--init-file={folder}/users.sql"]
    with running(arguments, folder / "log", port):
        yield f"mysql://shop:{quote(PASSWORD, '')}@127.0.0.1:{port}"


@pytest.fixture
def postgres_url(postgres_server):
    return _new_database(postgres_server, "postgres")


@pytest.fixture
def mariadb_url(mariadb_server):
    return _new_database(mariadb_server, "mysql")


@pytest.fixture
def mysql_url(mysql_server):
    return _new_database(mysql_server, "mysql")


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture(params=["postgres", "mariadb", "sqlite"])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")
