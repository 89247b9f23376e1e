1. Close the queue first.
2. Then wait for the workers.