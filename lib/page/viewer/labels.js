// Shorter forms of names and paths, for where there is little room.

export const fileName = (place) => place.slice(place.lastIndexOf("/") + 1);

function withoutTemplateArguments(name) {
  let [depth, kept] = [0, ""];
  for (const letter of name) {
    if (letter === "<" && (depth > 0 || /\w$/.test(kept))) depth++;
    else if (letter === ">" && depth > 0) depth--;
    else if (depth === 0) kept += letter;
  }
  return depth === 0 ? kept : name; // As in operator<.
}

// The name from each of its scopes on. In native code, a dot starts a suffix such as .cold.
function withFewerScopes(name, separators) {
  const forms = [name];
  for (let at = 0, depth = 0; at < name.length - 1; at++) {
    if ("([{<".includes(name[at])) depth++;
    if (")]}>".includes(name[at]) && depth > 0) depth--;
    const endsScope = depth === 0 && separators.includes(name[at]) && /[\w$~#]/.test(name[at + 1]);
    if (endsScope) forms.push(name.slice(at + 1));
  }
  return forms;
}

// Longest first.
function formsOf(entry) {
  const LONGEST_PARSED = 2000;
  const { name, ownName, role } = entry;
  if (role.isGroup || role.isMark || ownName.length > LONGEST_PARSED) return [name, ownName];
  if (!entry.forms) {
    const separators = entry.isJit ? ":." : ":";
    const scoped = withFewerScopes(withoutTemplateArguments(ownName), separators);
    // Only its place tells one of these from the next.
    const placed = name === "(anonymous)" ? [`${name} ${fileName(entry.place)}`] : [];
    entry.forms = [...placed, name, ownName, ...scoped];
  }
  return entry.forms;
}

// The longest form that has at most `room` letters, or else the shortest.
export function shortName(entry, room) {
  const forms = formsOf(entry);
  return forms.find((form) => form.length <= room) || forms[forms.length - 1];
}

export function labelFor(entry, room) {
  const name = shortName(entry, room);
  return name.length <= room ? name : `${name.slice(0, room - 1)}\u2026`;
}
