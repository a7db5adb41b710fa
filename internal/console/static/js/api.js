// Calls the master. Paths are relative, so the console works behind a proxy's prefix.

// An ApiError has the HTTP status, or 0 if the server gave no answer.
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// sessionEvents fires "expired" when the server no longer accepts the login.
export const sessionEvents = new EventTarget();

export const get = (path, signal) => call(path, { signal });
export const post = (path, body = {}) => call(path, posting(body));
export const logIn = (credentials) => request("../login", posting(credentials));
export const logOut = () => request("../logout", posting({}));

function posting(body) {
  return { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
}

async function call(path, options) {
  try {
    const response = await request(`api/${path}`, options);
    return await response.json();
  } catch (error) {
    if (error.status === 401) sessionEvents.dispatchEvent(new Event("expired"));
    throw error;
  }
}

async function request(url, options) {
  const headers = { Accept: "application/json", ...options.headers };
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new ApiError(0, "The server did not answer.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new ApiError(response.status, body?.error || `The server answered ${response.status}.`);
}
