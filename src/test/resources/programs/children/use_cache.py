import threading

import cache

threads = [threading.Thread(target=task) for task in (cache.look_up, cache.evict)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
