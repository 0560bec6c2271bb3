"""The graph of a flow run, as Prefect's UI gets it from the server."""

import time

import httpx


class TaskGraph:
    """Of the flow's latest run. Tasks are named by their titles, and `last` is the final one."""

    def __init__(self, server, flow, last):
        auth = tuple(server["PREFECT_API_AUTH_STRING"].split(":"))
        with httpx.Client(base_url=server["PREFECT_API_URL"], auth=auth) as api:
            latest = {"flows": {"name": {"any_": [flow]}}, "sort": "START_TIME_DESC", "limit": 1}
            (run,) = api.post("/flow_runs/filter", json=latest).json()
            own = {"flow_runs": {"id": {"any_": [run["id"]]}}}
            deadline = time.monotonic() + 60
            while True:  # The server records task runs a moment after it is told of them.
                self.task_runs = api.post("/task_runs/filter", json=own).json()
                ended = {run["task_key"] for run in self.task_runs if run["end_time"]}
                if last in ended:
                    break
                assert time.monotonic() < deadline, ended
                time.sleep(0.2)
            self.nodes = dict(api.get(f"/flow_runs/{run['id']}/graph-v2").json()["nodes"])

    def edges(self, kind="parents"):
        title = {id: node["label"].rpartition("-")[0] for id, node in self.nodes.items()}
        return {
            (title[earlier["id"]], title[id])
            for id, node in self.nodes.items()
            for earlier in node[kind]
        }

    def pieces(self):
        """How many unconnected parts it has."""
        pieces = [{id} for id in self.nodes]
        for id, node in self.nodes.items():
            linked = {id, *(other["id"] for other in node["parents"] + node["encapsulating"])}
            joined = set().union(*(piece for piece in pieces if piece & linked))
            pieces = [joined, *(piece for piece in pieces if not piece & linked)]
        return len(pieces)
