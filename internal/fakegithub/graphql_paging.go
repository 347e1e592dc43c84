package fakegithub

import (
	"encoding/base64"
	"fmt"
	"slices"
)

// number reads an Int argument, written in the query or passed as JSON.
func (o object) number(name string) (n int, given bool) {
	switch value := o[name].(type) {
	case int64:
		return int(value), true
	case float64:
		return int(value), true
	}
	return 0, false
}

func (o object) text(name string) string {
	text, _ := o[name].(string)
	return text
}

// admits reports whether an argument that filters is absent or holds value.
func (o object) admits(name, value string) bool {
	list, isList := o[name].([]any)
	return o[name] == nil || o[name] == any(value) || isList && slices.Contains(list, any(value))
}

const cursorFormat = "cursor:v2:%d"

func cursor(index int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, cursorFormat, index))
}

// window returns the range of a list that the paging arguments select.
func window(args object, total int) (start, end int, err error) {
	bounds := map[string]int{"after": -1, "before": total}
	for name := range bounds {
		if text := args.text(name); args[name] != nil {
			decoded, _ := base64.StdEncoding.DecodeString(text)
			var index int
			if _, err := fmt.Sscanf(string(decoded), cursorFormat, &index); err != nil || index < 0 {
				return 0, 0, badQuery("INVALID_CURSOR_ARGUMENTS", "`%s` does not appear to be a valid cursor.", text)
			}
			bounds[name] = min(index, total)
		}
	}
	end = bounds["before"]
	start = min(bounds["after"]+1, end)
	head, hasHead := args.number("first")
	tail, hasTail := args.number("last")
	switch name := args[fieldName]; {
	case hasHead && hasTail:
		err = badQuery("", "Passing both `first` and `last` to paginate the `%s` connection is not supported.", name)
	case !hasHead && !hasTail && args[wantsItems] == true:
		const reason = "You must provide a `first` or `last` value to properly paginate the `%s` connection."
		err = badQuery("MISSING_PAGINATION_BOUNDARIES", reason, name)
	case head+tail < 0 || head+tail > maxPageSize:
		const reason = "Requesting %d records on the `%s` connection exceeds the `first` limit of 100 records."
		err = badQuery("EXCESSIVE_PAGINATION", reason, head+tail, name)
	case hasTail:
		start = max(start, end-tail)
	default:
		end = min(end, start+head)
	}
	return start, end, err
}

// connection pages a list that is already filtered.
func connection[T any](typename string, items []T, build func(T) node) resolver {
	return func(args object) (any, error) {
		start, end, err := window(args, len(items))
		if err != nil {
			return nil, err
		}
		nodes, edges := each(items[start:end], build), []node{}
		for i, n := range nodes {
			edges = append(edges, node{typename + "Edge", object{"cursor": cursor(start + i), "node": n}})
		}
		info := object{"hasPreviousPage": start > 0, "hasNextPage": end < len(items), "startCursor": nil, "endCursor": nil}
		if end > start {
			info["startCursor"], info["endCursor"] = cursor(start), cursor(end-1)
		}
		fields := object{"nodes": nodes, "edges": edges, "totalCount": len(items), "pageInfo": node{"PageInfo", info}}
		return node{typename + "Connection", fields}, nil
	}
}

// filtered is a connection whose items depend on its arguments, or cost something to list.
func filtered[T any](typename string, items func(args object) []T, build func(T) node) resolver {
	return func(args object) (any, error) { return connection(typename, items(args), build)(args) }
}
