/** Signs in over HTTP, as the console does, so that changes are recorded under that name. Gives a way to call the API. */
export async function signIn(url, name, password) {
  let cookie = "";
  async function call(line, body = {}) {
    const [method, path] = line.split(" ");
    const headers = { "content-type": "application/json", origin: url, cookie };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${line}: ${answer}`);
    cookie ||= response.headers.get("set-cookie").split(";")[0];
    return answer && JSON.parse(answer);
  }
  await call("POST /session", { name, password });
  return call;
}
