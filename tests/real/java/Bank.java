import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Clerks who look customers up by name in H2, and book a payment for each. */
public final class Bank {
    private static final int ACCOUNTS = 4000;
    private final PreparedStatement find, pay;
    private final int branch;

    Bank(int branch) throws SQLException {
        Connection connection = connect();
        this.branch = branch;
        find = connection.prepareStatement(
                "select id, balance from account where branch = ? and town = ? and name ilike ? order by name limit 5");
        pay = connection.prepareStatement("update account set balance = balance + ? where id = ?");
    }

    static Connection connect() throws SQLException {
        return DriverManager.getConnection("jdbc:h2:mem:bank;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE");
    }

    long serve(int unit) throws SQLException {
        long sum = 0;
        find.setInt(1, branch);
        find.setInt(2, unit % 20);
        find.setString(3, "%" + (char) ('a' + unit % 26) + "%son%");
        try (ResultSet rows = find.executeQuery()) {
            while (rows.next()) {
                sum += rows.getLong(1) + rows.getLong(2);
            }
        }
        pay.setInt(1, unit % 7 - 3);
        pay.setInt(2, unit % (ACCOUNTS / 2) * 2 + branch);
        return sum + pay.executeUpdate();
    }

    public static void main(String[] words) throws Exception {
        connect().createStatement().execute(
                "create table account(id int primary key, branch int, town int, name varchar, balance bigint) as "
                + "select x, mod(x, 2), mod(x / 2, 20), concat('Customer ', char(65 + mod(x * 7, 26)), "
                + "char(97 + mod(x * 11, 23)), casewhen(mod(x, 3) = 0, 'son ', 'berg '), x), 100 "
                + "from system_range(0, " + (ACCOUNTS - 1) + "); create index on account(branch, town)");
        Driver.serve(words, new Bank(0)::serve, new Bank(1)::serve);
    }
}
