"""A digest of each file that a format after the first writes, for the releases of a stored backup."""

from dataclasses import replace

from benchmarks.exports import formats
from tests.stored import exports


def of_backup(backup, folder, version=None):
    """With a release of 0.1.0's, which has awkward text and a private split."""
    version = version or max(formats.FORMATS)
    releases = dict([*exports.stored(backup, with_private=True), next(exports.unusual(folder))])
    return {
        "format_version": version,
        "releases": {
            name: exports.digests(replace(each, sealed=formats.recast(each.sealed, version)), folder / str(n))
            for n, (name, each) in enumerate(releases.items())
        },
    }
