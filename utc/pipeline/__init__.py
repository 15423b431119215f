"""The one path of a test through `update`, `mend`, `fix` and the lit hook.

gate -> run -> propose -> verify -> assess     one_test, in a worker of batch
     -> select -> write                        write, in the first process
"""
