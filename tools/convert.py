"""The same as `slr-tf convert`."""

import sys

from slr_tf.convert_runs import main

if __name__ == "__main__":
    sys.exit(main())
