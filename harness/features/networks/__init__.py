"""The `keras_model` adapter, which makes a model of a few Keras layers.

`graph` compiles the layers, `paths` turns a batch's events into sparse rows, `network` scores with both, `training`
and `descent` move the weights, and `model` is the adapter. The codes' embeddings stay outside the graph, so one graph
fits any vocabulary, and a step touches only its own codes' rows. Keras is loaded by `backend`, on first use.
"""
