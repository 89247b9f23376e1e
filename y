The order matters.
A worker may still be busy.