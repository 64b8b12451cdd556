// Requests to the desk's server.

let token = new URLSearchParams(location.search).get("token");

/** Something that the user can be told as it is. */
export class Failure extends Error {}
/** The daemon or the server declined, so sending it again will not help. A conflict has a `code`. */
export class Refused extends Failure {}

export function reasonOf(error) {
  if (error instanceof Failure) return error.message;
  console.error(error);
  if (error.name === "QuotaExceededError") return "This browser has no room left for what you type. Confirm or drop what is typed.";
  return "Something went wrong in this page. Reload it; what you typed is kept.";
}

export const ownToken = () => token;

/** Go on with a desk that was started anew. */
export function useToken(newer) {
  token = newer;
  history.replaceState(null, "", `/?${new URLSearchParams({ token })}`);
}

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams({ ...query, token })}`;

async function request(url, options) {
  const unanswered = () => {
    throw new Failure("The desk’s server does not answer. Run “copista desk” again.");
  };
  const response = await fetch(url, options).catch(unanswered);
  const [{ status }, body] = [response, await response.text().catch(unanswered)];
  if (response.ok) return JSON.parse(body);
  if (status === 409) throw Object.assign(new Refused(), JSON.parse(body));
  const message = status === 500 ? "The desk’s server failed. The terminal that runs it says why." : body;
  throw Object.assign(new (status === 422 ? Refused : Failure)(message), { status });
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
