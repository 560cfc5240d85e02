// A loopback relay that makes a server seem further away: distance.mjs PORT ROUND_TRIP_MS. It prints its own port.
import { connect, createServer } from "node:net";

const [port, round_trip_ms] = process.argv.slice(2).map(Number);

function relay(from, to, ms) {
  from.setNoDelay();
  from.on("data", (data) => setTimeout(() => to.write(data), ms));
  from.on("close", () => setTimeout(() => to.end(), ms)).on("error", () => {});
}

const server = createServer((client) => {
  const upstream = connect(port, "127.0.0.1");
  // Timers count whole milliseconds.
  relay(client, upstream, Math.floor(round_trip_ms / 2));
  relay(upstream, client, Math.ceil(round_trip_ms / 2));
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
