from salt._brine import link


def query(url, method="GET", opts=None, **kwargs):
    """Make a request with Brine's http.query, which takes the same arguments."""
    return link.built_in("http.query", url, method=method, **kwargs)
