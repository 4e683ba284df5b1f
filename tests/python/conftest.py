import pytest

import recordfs


@pytest.fixture
def opened():
    """opened(SOURCE..., OPTION=...) gives a view that is closed when the test ends."""
    views = []

    def start(*sources, **options):
        views.append(recordfs.open(*sources, **options))
        return views[-1]

    yield start
    for view in views:
        view.close()
