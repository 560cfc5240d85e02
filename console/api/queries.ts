import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { List } from "../../src/model/views/common.ts";
import { toast } from "../ui/toasts.tsx";
import { get, hasStatus, type Query } from "./client.ts";

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      if (hasStatus(error, 401) && queryKey[0] !== "session") queryClient.invalidateQueries({ queryKey: ["session"] });
    },
  }),
  defaultOptions: {
    // The stream says when to ask again; the interval is for what changes with time alone, such as being overdue.
    // The server may be on this very computer, with no network at all.
    queries: { retry: false, refetchInterval: 30_000, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Reloads whatever is on the screen. */
export const refresh = (): Promise<void> => queryClient.invalidateQueries();

export const useResource = <T>(path: string, query?: Query): UseQueryResult<T> =>
  useQuery({ queryKey: [path, query], queryFn: () => get<T>(path, query) });

async function getAll<T>(path: string): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await get<List<T>>(path, { limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

/** The whole of a short list. */
export const useAll = <T>(path: string): UseQueryResult<T[]> =>
  useQuery({ queryKey: [path, "all"], queryFn: () => getAll<T>(path) });

/** A long list, as far as the reader has asked for it. */
export const useFeed = <T>(path: string, query?: Query): UseInfiniteQueryResult<T[]> =>
  useInfiniteQuery({
    queryKey: [path, query, "feed"],
    queryFn: ({ pageParam }) => get<List<T>>(path, { limit: 50, ...query, cursor: pageParam }),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });

/** What a button does. It stays pending until the screen shows the outcome; a refusal becomes a toast. */
export const useAction = <Input = void>(
  act: (input: Input) => Promise<unknown>,
): UseMutationResult<unknown, Error, Input> =>
  useMutation({ mutationFn: act, onError: (error) => toast(error.message, "bad"), onSettled: refresh });

/** For a question put by POST, whose answer holds for as long as its input stays on the screen. */
export const ASK_ONCE = {
  staleTime: "static",
  refetchInterval: false,
  refetchOnWindowFocus: false,
  gcTime: 0,
} as const;
