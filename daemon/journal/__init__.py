"""The journal: its schema, its migrations and its queries. Each row imports only rows below it.

| modules                                     | job                                             |
| ------------------------------------------- | ----------------------------------------------- |
| `committer`, `portable`                     | the thread that writes; checkpoint files        |
| `opening`, `migrations`                     | opening the file, and naming its damage         |
| `writes`, `outcomes`                        | a write becomes an entry; what came of it       |
| `documents`, `drawing`, `volume`            | pages, changes to their lines, and their order  |
| `hits`, `revisions`, `reads`                | what the model found, read again, and read      |
| `hands`, `states`                           | hands; their settings, lexicons and checkpoints |
| `precedence`, `targets`                     | which label outranks which; what an id says     |
| `labels`, `readings`, `spans`               | what people and the model say of each word      |
| `regions`, `geometry`                       | lines and their shapes                          |
| `entries`, `images`, `written`, `checksums` | the rows that all of those stand on             |
| `schema`, `models`                          | the tables; the files of saved models           |
"""
