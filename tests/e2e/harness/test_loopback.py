"""The runner notices a request for any host but its own, so no test can use a built-in source."""

import pytest


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("way", ["directly", "from a script"])
@pytest.mark.quick
def test_a_request_for_another_host_fails_the_test_and_is_not_sent(
    cudafetch, mirror, serve, scheme, way
):
    elsewhere = serve(mirror, host="127.0.0.3")  # ours too, but not among the runner's hosts
    url = elsewhere.url.replace("http", scheme)
    with pytest.raises(AssertionError, match=r"meant for another machine.*127\.0\.0\.3"):
        if way == "directly":
            cudafetch("list", "--available", "--from", url, expect=None)
        else:
            cudafetch.shell('"$CUDAFETCH" list --available --from "$1" || true', url)
    assert not elsewhere.most_connections
