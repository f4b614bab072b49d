// Calls to the server. A refusal becomes an Error with the server's own words, and its `status`.

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams(query)}`;

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is `tubegraph review` still running?");
  });
  if (response.ok) return response;
  const { status } = response;
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(typeof detail === "string" ? detail : `The server failed with status ${status}.`), { status });
}

export const get = async (path, query) => (await request(address(path, query))).json();

export async function post(path, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(address(path), options)).json();
}
