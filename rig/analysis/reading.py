"""Looking at a photo in a child process, so that it cannot crash or swell this one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rig.base.child import SLOW_S, Child

if TYPE_CHECKING:
    from rig.analysis.pixel_pictures import PhotoReader


@contextmanager
def photo_reader() -> Iterator[PhotoReader]:
    child: Child[PhotoReader] = Child("rig.analysis.pixel_pictures:PhotoReader", background=True)
    with child:
        yield child.within(SLOW_S)
