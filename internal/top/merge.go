package top

import (
	"slices"

	"github.com/brine-cm/brine/internal/value"
)

func laterWins(_, later rule) rule { return later }

// combine gives each environment one section, with the rules of every top file.
// merge settles a target that is written twice.
func combine(envs []string, tops map[string][]section, merge func(old, later rule) rule) (sections []section) {
	places := map[[2]string]int{}
	for _, env := range envs {
		for _, s := range tops[env] {
			i := slices.IndexFunc(sections, func(other section) bool { return other.saltenv == s.saltenv })
			if i < 0 {
				i, sections = len(sections), append(sections, section{saltenv: s.saltenv})
			}
			for _, r := range s.rules {
				key := [2]string{s.saltenv, value.Str(r.target)}
				if place, ok := places[key]; ok {
					sections[i].rules[place] = merge(sections[i].rules[place], r)
				} else {
					places[key] = len(sections[i].rules)
					sections[i].rules = append(sections[i].rules, r)
				}
			}
		}
	}
	return sections
}

// baseFirst lets the base top file speak for any environment, and another only for its own, if base did not.
func baseFirst(envs []string, tops map[string][]section) []section {
	sections := combine([]string{"base"}, tops, laterWins)
	for _, env := range envs {
		if len(about(env, sections)) == 0 {
			sections = append(sections, about(env, tops[env])...)
		}
	}
	return sections
}

// ownSections lets each top file speak for its own environment, and the fallback's for those that have none.
func ownSections(envs []string, tops map[string][]section, fallback string) (sections []section) {
	for _, env := range envs {
		top := tops[env]
		if len(top) == 0 {
			top = tops[fallback]
		}
		sections = append(sections, about(env, top)...)
	}
	return sections
}

func about(saltenv string, sections []section) []section {
	return slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return s.saltenv != saltenv })
}
