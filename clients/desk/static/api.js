// Requests to the desk's server.

const token = new URLSearchParams(location.search).get("token");

/** The daemon or the server declined, so sending it again will not help. A conflict has a `code`. */
export class Refused extends Error {}

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams({ ...query, token })}`;

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The desk’s server does not answer. Run “copista desk” again.");
  });
  if (response.ok) return response.json();
  const { status } = response;
  if (status === 409) throw Object.assign(new Refused(), await response.json());
  throw Object.assign(new (status === 422 ? Refused : Error)(await response.text()), { status });
}

export const get = (path, query) => request(address(path, query));
export const post = (path, query) => request(address(path, query), { method: "POST" });
export const put = (path, query, body) => request(address(path, query), { method: "PUT", body });

/** For the replies to one question, of which none may replace that of a later request. */
export function inOrder() {
  let [asked, answered, answer] = [0, 0, null];
  return async (reply) => {
    const turn = ++asked;
    const fetched = await reply;
    if (turn > answered) [answered, answer] = [turn, fetched];
    return answer;
  };
}

/** Send the daemon a message of its protocol. */
export const ask = (type, fields = {}) =>
  request(address("ask"), {
    method: "POST",
    body: JSON.stringify({ id: crypto.randomUUID(), ...fields, type }),
  });
