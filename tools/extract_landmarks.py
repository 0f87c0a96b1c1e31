"""The same as `slr-tf extract`."""

import sys

from slr_tf.extract import main

if __name__ == "__main__":
    sys.exit(main())
