"""The address of a PostgreSQL database, whose password is never shown."""

import re
from typing import Annotated
from urllib.parse import quote, unquote

from pydantic import AfterValidator, PlainSerializer, SecretStr

SCHEME = re.compile(r"(?i)(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://")  # also as SQLAlchemy and JDBC have it
# Stricter than libpq, which would take part of a password with a bare @ or / for the host, and then name it.
ADDRESS = re.compile(
    rf"{SCHEME.pattern}(?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/]*))?@)?(?P<place>[^@?]*)"
    r"(?:\?(?P<options>\w+=[^&=@]*(?:&\w+=[^&=@]*)*))?"
)
SECRET_OPTION = re.compile(r"(?i)\w*(password|secret)=")


def _parts(address: SecretStr) -> tuple[str, list[str], list[str]]:
    """The address up to its options, those that may be shown, and those that may not."""
    if not (match := ADDRESS.fullmatch(address.get_secret_value().strip())):
        raise ValueError(
            'the address must be like "postgresql://user@host:5432/name", with %40 for any other @ and %2F for '
            "a / in a password. Better, put the password in PGPASSWORD or ~/.pgpass"
        )
    options = match["options"].split("&") if match["options"] else []
    options += [f"password={match['password']}"] if match["password"] else []
    return (
        f"postgresql://{match['user'] + '@' if match['user'] else ''}{match['place']}",
        [option for option in options if not SECRET_OPTION.match(option)],
        list(filter(SECRET_OPTION.match, options)),
    )


def shown(address: SecretStr) -> str:
    start, options, _ = _parts(address)
    return f"{start}?{'&'.join(options)}" if options else start


def for_libpq(address: SecretStr, defaults: dict[str, object]) -> str:
    """With the password, spelt so that libpq has no cause to quote it in a complaint."""
    start, options, secrets = _parts(address)
    pairs = [*defaults.items(), *(option.split("=", 1) for option in [*options, *secrets])]
    return f"{start}?{'&'.join(f'{key}={_escaped(str(value))}' for key, value in pairs)}"


def _escaped(value: str) -> str:
    return quote(unquote(value, errors="surrogateescape").replace("\0", "%00"), "", errors="surrogateescape")


def _checked(address: SecretStr) -> SecretStr:
    _parts(address)
    return address


Address = Annotated[SecretStr, AfterValidator(_checked), PlainSerializer(shown)]
