"""The maths: arrays in, arrays out. Nothing here knows about video."""
