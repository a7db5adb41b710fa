package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
)

func (b *book) addSettings() {
	p := b.newPage("settings.md", "Settings")
	p.paragraph("These are the settings that Brine honours. [Configuration](../settings.md) says where they are read from.")
	p.paragraph("- *Roots* means the machine that holds the trees: a master, or a minion with `file_client: local`.\n" +
		"- *Texts* is one text or a list of them. A *path* lies under `root_dir`.\n" +
		"- In a default path, ROLE is `master` or `minion`. Under Salt's command names, read `salt` for `brine`.")
	for _, topic := range config.Describe() {
		p.paragraph("## %s", topic.Title)
		var links []string
		for _, name := range topic.Pages {
			links = append(links, fmt.Sprintf("[%s](../%[1]s)", name))
		}
		if links != nil {
			p.paragraph("See %s.", strings.Join(links, ", "))
		}
		var rows [][]string
		for _, s := range topic.Settings {
			rows = append(rows, []string{codes(strings.Fields(s.Keys)), s.On, s.Type, code(s.Default), b.doc("the setting "+s.Keys, s.Doc)})
		}
		p.paragraph("%s", table([]string{"Setting", "On", "Type", "Default", "Meaning"}, rows))
	}
	needless, ignored, refused := config.NotHonoured()
	p.paragraph("## Salt's other settings")
	p.paragraph("A `*` stands for any text, except in the settings above. A name that is nowhere on this page is kept for `config.get`, with a warning.")
	for _, group := range []struct {
		title, about string
		globs        []string
	}{
		{"Refused", "Ignoring these would weaken security, so a true value is an error.", refused},
		{"Ignored", "Brine does not support these, and warns of a true value. It does take `providers: {pkg: NAME}` and `features: {x509_v2: True}`.", ignored},
		{"Not needed", "These tune Salt's transport, workers and caches, which Brine does not have. A daemon mentions them when it starts.", needless},
	} {
		p.paragraph("### %s\n\n%s\n\n%s", group.title, group.about, codes(slices.Sorted(slices.Values(group.globs))))
	}
}
