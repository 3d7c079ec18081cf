"""The contract between the harness and a plugin, as rules that can be tried.

Each kind of plugin has a class whose public methods are its rules, in order. A rule's docstring says what it
asks for, and it raises `Broken` to say in plain words what is wrong.
"""
