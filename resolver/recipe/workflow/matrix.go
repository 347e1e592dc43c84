package workflow

import (
	"maps"
	"reflect"
	"slices"
)

// maxLegs is GitHub's own limit.
const maxLegs = 256

// legs lists the combinations of a matrix. A job without one has a single, empty leg.
func legs(matrix any) []any {
	table, isTable := matrix.(object)
	if !isTable {
		return []any{matrix}
	}
	var combinations []object
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if key != "include" && key != "exclude" {
			combinations = multiply(combinations, key, table[key])
		}
	}
	for _, excluded := range tables(table["exclude"]) {
		combinations = slices.DeleteFunc(combinations, func(leg object) bool { return covers(leg, excluded) })
	}
	var added []object
	for _, included := range tables(table["include"]) {
		original := maps.Clone(included)
		maps.DeleteFunc(original, func(key string, _ any) bool { return table[key] == nil })
		extended := false
		for _, leg := range combinations {
			if covers(leg, original) {
				maps.Copy(leg, included)
				extended = true
			}
		}
		if !extended {
			added = append(added, included)
		}
	}
	var all []any
	for _, leg := range append(combinations, added...) {
		all = append(all, leg)
	}
	if all == nil {
		return []any{unknown{}}
	}
	return all[:min(len(all), maxLegs)]
}

func multiply(combinations []object, key string, row any) []object {
	values, isList := row.([]any)
	if !isList {
		values = []any{row}
	}
	if combinations == nil {
		combinations = []object{{}}
	}
	var product []object
	for _, combination := range combinations {
		for _, value := range values[:min(len(values), maxLegs-len(product))] {
			leg := maps.Clone(combination)
			leg[key] = value
			product = append(product, leg)
		}
	}
	return product
}

func tables(value any) []object {
	items, _ := value.([]any)
	var found []object
	for _, item := range items[:min(len(items), maxLegs)] {
		if table, isTable := item.(object); isTable {
			found = append(found, table)
		}
	}
	return found
}

// covers reports whether a leg has all the values of part.
func covers(leg, part object) bool {
	for key, wanted := range part {
		inner, innerIsTable := leg[key].(object)
		innerPart, partIsTable := wanted.(object)
		if innerIsTable && partIsTable {
			if !covers(inner, innerPart) {
				return false
			}
		} else if !reflect.DeepEqual(leg[key], wanted) {
			return false
		}
	}
	return true
}
