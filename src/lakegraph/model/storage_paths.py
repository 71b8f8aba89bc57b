"""The one spelling of a storage path."""

import re

# `container@account` on Azure is part of the address; `key:secret@bucket` is not.
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/@:]*:[^@]*@")
_AZURE = r"(?P<account>[^./@]+)\.(?:blob|dfs)\.(?P<cloud>core\.[a-z.]+)"
_S3 = r"s3(?:[.-][a-z0-9-]+)*\.amazonaws\.com(?:\.cn)?"
_AS_AZURE, _AS_S3, _AS_GOOGLE = r"abfss://\g<box>@\g<account>.dfs.\g<cloud>", r"s3://\g<box>", r"gs://\g<box>"
# Other spellings of a bucket or container, each with the one that Unity Catalog uses.
_SPELLINGS = [
    (re.compile(rf"(?:{spelling})(?=/|$)", re.IGNORECASE), usual)
    for spelling, usual in {
        rf"(?:abfss?|wasbs?)://(?P<box>[^/@]+)@{_AZURE}": _AS_AZURE,
        rf"https?://{_AZURE}/(?P<box>[^/]+)": _AS_AZURE,
        r"s3[an]?://(?P<box>[^/]+)": _AS_S3,
        rf"https?://{_S3}/(?P<box>[^/]+)": _AS_S3,
        rf"https?://(?P<box>[^/]+)\.{_S3}": _AS_S3,
        r"gc?s://(?P<box>[^/]+)": _AS_GOOGLE,
        r"https?://storage\.(?:googleapis|cloud\.google)\.com/(?P<box>[^/]+)": _AS_GOOGLE,
        r"https?://(?P<box>[^/]+)\.storage\.googleapis\.com": _AS_GOOGLE,
        r"(?:file:)?/dbfs|dbfs:": "dbfs:",
    }.items()
]


def without_credentials(path: str) -> str:
    """A signed URL keeps its secret in the query or fragment, and a JDBC one after a semicolon."""
    ends = r"[?;#]" if path.lower().startswith("http") else r"[?;]"
    return _USER_AND_PASSWORD.sub("", re.split(ends, path, maxsplit=1)[0])


def normal_path(path: str) -> str:
    """One spelling for each place."""
    path = without_credentials(path).rstrip("/")
    for spelling, usual in _SPELLINGS:
        if root := spelling.match(path):
            return root.expand(usual).lower() + re.sub("//+", "/", path[root.end() :])
    scheme, separator, rest = path.partition("://")
    return f"{scheme.lower()}://{rest}" if separator else scheme
