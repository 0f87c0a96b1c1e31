"""A site that recognises signs in the browser, and the JavaScript module that it uses."""
