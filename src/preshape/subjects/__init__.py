"""Find the people, animals and things in a picture, with two small pretrained networks.

They run in NumPy, since importing torch would take longer than both of them, and half a gigabyte.
"""
