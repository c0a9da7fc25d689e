// Every view, with its filters, has an address after the #, such as #/jobs?state=Failed.

export function current() {
  const url = new URL(location.hash.replace(/^#\/*/, ""), "http://page/");
  return { path: url.pathname.split("/").filter(Boolean), query: url.searchParams };
}

/**
 * Leaves out what is empty.
 * @param {Params} params
 */
export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value !== null && value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text.replaceAll("%2F", "/").replaceAll("%2C", ",")}`;
}

/**
 * The address of another view, in the same namespace.
 * @param {string} path
 * @param {Params} params
 */
export function to(path, params = {}) {
  return `#/${path}${queryString({ namespace: current().query.get("namespace"), ...params })}`;
}

/**
 * Changes the present view's parameters, without adding to the browser's history.
 * @param {Params} params
 */
export function change(params) {
  const { path, query } = current();
  location.replace(`#/${path.join("/")}${queryString({ ...Object.fromEntries(query), ...params })}`);
}
