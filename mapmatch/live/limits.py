"""What bounds a live matcher's memory, and so how long a fix can wait to be settled."""

MOST_UNSETTLED = 90  # of the fixes that are matched again at each update
MOST_WAITING = 3000  # of all fixes, blank and thinned ones included
