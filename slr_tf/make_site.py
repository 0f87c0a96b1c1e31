"""Make a web page that recognises signs from a camera, and learns new ones."""

import argparse
import tempfile
from pathlib import Path

from slr_tf.core.command import Parser

_USUAL_PORT = 8000

parser = Parser("web", __doc__)
parser.add_argument("model", metavar="MODEL.tflite", nargs="?", help="default: the shipped encoder, with no signs")
parser.add_argument("--out", metavar="SITE", type=Path, help="the folder to write, for any file host")
parser.add_argument("--serve", action="store_true", help="serve it on this computer until Ctrl-C")
parser.add_argument("--port", type=int, metavar="N", help=f"for --serve ({_USUAL_PORT})")
copies = parser.add_argument_group("local copies, in place of the publishers' own")
copies.add_argument("--packages", metavar="NODE_MODULES", help="a folder that holds LiteRT.js and MediaPipe")
copies.add_argument("--tracker", metavar="FILE.task", help="the model of MediaPipe's HolisticLandmarker")


def _make_site(arguments: argparse.Namespace) -> None:
    if not (arguments.out or arguments.serve):
        parser.error("give --out SITE, --serve, or both")
    if arguments.port is not None and not arguments.serve:
        parser.error("--port is for --serve")
    from slr_tf.web.serving import local_server
    from slr_tf.web.site import write_site

    with tempfile.TemporaryDirectory() as scratch:
        site = arguments.out or Path(scratch)
        write_site(arguments.model, site, packages=arguments.packages, tracker=arguments.tracker)
        if not arguments.serve:
            print(f"{site}: copy it to any HTTPS file host, or add --serve to try it here")
            return
        with local_server(site, _USUAL_PORT if arguments.port is None else arguments.port) as server:
            print(f"Open http://localhost:{server.server_port}/ in a browser. Ctrl-C stops the server.", flush=True)
            server.serve_forever()


main = parser.make_main(_make_site)

if __name__ == "__main__":
    raise SystemExit(main())
