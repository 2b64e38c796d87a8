package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/dto"
)

func (a *app) alarmCommand() *cobra.Command {
	test := &cobra.Command{
		Use:   "test",
		Short: "Send a test alarm to alarm_webhook",
		Args:  cli.Takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if a.Serve.AlarmWebhook == "" {
				return cli.Usagef("set alarm_webhook first")
			}
			bell := alarm.Bell{Webhook: a.Serve.AlarmWebhook, Format: a.Serve.AlarmFormat, StoreID: dto.StoreID(a.Import.StoreID)}
			if err := bell.Test(command.Context()); err != nil {
				return fmt.Errorf("the webhook did not take the alarm: %w; check alarm_webhook and alarm_format", err)
			}
			return a.print(map[string]string{"format": bell.Format}, func() {
				fmt.Fprintf(a.out, "The webhook took the alarm as %s. If it does not show, set another alarm_format.\n", bell.Format)
			})
		},
	}
	return cli.Group("alarm", "Try the webhook that alarms go to", cli.ListSettings(test, "alarm-webhook", "alarm-format"))
}
