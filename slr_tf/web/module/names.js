// One spelling for names that look the same. This follows core/text.py.

export function asName(text) {
  const narrow = text.replace(/[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]/g, (letter) => letter.normalize("NFKC"));
  return narrow
    .replace(/[\0\u200b\u200e\u200f\u2060\ufeff]/g, "")
    .normalize()
    .replace(/\s+/g, " ")
    .trim();
}

export const loosely = (name) => name.toUpperCase().toLowerCase().replace(/\.+$/, "");
