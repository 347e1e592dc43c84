package main

import (
	"os"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/issueresolver/issue-resolver/resolver/config"
)

// addSettings gives a command a flag for each of these settings, or for all.
func addSettings(command *cobra.Command, names ...string) {
	for _, setting := range config.Settings() {
		if len(names) > 0 && !slices.Contains(names, setting.Name) {
			continue
		}
		value := &settingFlag{setting: setting}
		flag := command.Flags().VarPF(value, setting.Name, "", setting.Help)
		flag.DefValue = setting.Default
		if setting.Type.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
		if len(setting.Choices) > 0 {
			choices := cobra.FixedCompletions(setting.Choices, cobra.ShellCompDirectiveNoFileComp)
			_ = command.RegisterFlagCompletionFunc(setting.Name, choices) // the flag exists
		}
	}
}

// settingFlag keeps a flag's texts for package config to read.
type settingFlag struct {
	setting config.Setting
	texts   []string
}

func (f *settingFlag) String() string { return "" }

func (f *settingFlag) Set(text string) error {
	if f.setting.Type.Kind() != reflect.Slice {
		f.texts = nil
	}
	f.texts = append(f.texts, text)
	return nil
}

func (f *settingFlag) Type() string {
	switch f.setting.Type.Kind() {
	case reflect.Bool:
		return "bool"
	case reflect.Slice:
		return "list"
	}
	return "value"
}

// source gives a setting's texts, and what users call the place they came from.
type source func(config.Setting) (place string, texts []string)

// operatorSettings reads the variables, then any other sources, then the flags.
func operatorSettings(command *cobra.Command, others ...source) (config.Layer, error) {
	variables := func(s config.Setting) (string, []string) { return s.Variable(), []string{os.Getenv(s.Variable())} }
	flags := func(s config.Setting) (string, []string) {
		if flag := command.Flags().Lookup(s.Name); flag != nil {
			return "--" + s.Name, flag.Value.(*settingFlag).texts
		}
		return "", nil
	}
	var layer config.Layer
	for _, each := range slices.Concat([]source{variables}, others, []source{flags}) {
		if err := layer.SetFrom(each); err != nil {
			return layer, wrong(err)
		}
	}
	return layer, nil
}
