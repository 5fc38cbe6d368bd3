"""`python -m inspector ORDERS.json SIGHTINGS.json`"""

import json
import sys
from pathlib import Path

from .orders import Orders
from .search import Search

if __name__ == "__main__":
    given, answer = map(Path, sys.argv[1:])
    search = Search(Orders(**json.loads(given.read_bytes())))
    answer.write_text(json.dumps(list(dict.fromkeys(search.everywhere()))))
