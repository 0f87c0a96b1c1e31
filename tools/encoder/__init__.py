"""Making the sign encoder that ships in the package. tools/build_encoder.py runs it."""
