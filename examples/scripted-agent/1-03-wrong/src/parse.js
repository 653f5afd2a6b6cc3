export function parse([first, ...rest]) {
  let tree = first;
  while (rest.length) tree = { op: rest.shift(), left: tree, right: rest.shift() };
  return tree;
}
