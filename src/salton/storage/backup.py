"""Copying one commit to another folder, while writers carry on."""

from salton.storage.folder import Folder
from salton.storage.manifest import Manifest
from salton.storage.paged import PagedFile


def back_up(source: Folder, target: Folder, timeout: float) -> None:
    """Every page is verified on the way, and the copy is no index until it is whole."""

    def mapped(manifest: Manifest) -> list[PagedFile]:
        return [PagedFile(source.path, file) for file in manifest.files()]

    _, manifest, files = source.opened(mapped)
    with target.creating(timeout):
        try:
            for file in files:
                file.copy_to(target.path)
            target.commit(manifest)
        except BaseException:
            target.discard()
            raise
